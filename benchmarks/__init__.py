"""Speed and memory, as ratios from one run. ``make benchmark`` runs it; docs/performance.md reports it."""
