"""Files and fitted models in."""
