"""The optimizers, as NiaPy algorithms. Importing one loads NiaPy, and with it pyplot."""
