"""Files and frames in, typed tables out."""
