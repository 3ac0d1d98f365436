"""Error rates on simulated data. Each suite module has `run(replicates, jobs)`, which gives tables by title."""
