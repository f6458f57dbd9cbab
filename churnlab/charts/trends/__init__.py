"""The charts of the Trends page: `over_time`, `cohorts`, `survival`, `pockets` and `forecast`."""
