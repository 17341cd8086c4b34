export const boats = ["skiff", "ketch"];
