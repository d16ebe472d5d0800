"""The theories as cobaya sees them. Importing this loads cobaya, which is slow."""

from wzgrid.theory.cobaya.fast_camb import FastCAMB

__all__ = ["FastCAMB"]
