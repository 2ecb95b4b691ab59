"""Stationary laws and spectra of sweeps, in exact arithmetic."""
