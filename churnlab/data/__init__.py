"""From a customer file to a Dataset."""
