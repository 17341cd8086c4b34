"""The web app: a thin layer on the config file, the scheduler and the states."""
