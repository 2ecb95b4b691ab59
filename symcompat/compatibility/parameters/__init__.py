"""From the equations that a joint needs to conditions on parameters and covariates."""
