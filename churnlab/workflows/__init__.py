"""From a request to a stored run. Pages, command line and worker all come through here."""
