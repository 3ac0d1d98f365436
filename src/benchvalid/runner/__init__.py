"""Making evidence: matched variants, model backends, the reply store and scorers."""
