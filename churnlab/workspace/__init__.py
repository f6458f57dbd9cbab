"""The stored format. Nothing else reads or writes the workspace folder."""
