"""The background: a supervising thread and its worker process."""
