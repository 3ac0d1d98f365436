"""Speed and memory beside a peer. Each suite module has `run()`, which yields tables by title."""
