"""From scores to action: reasons, campaigns, readouts and drift."""
