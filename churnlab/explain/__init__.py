"""TEMP: say what lives here."""
