"""What customers are worth, and what a contact earns. Everything here is a pure function of arrays.

Start with `curves.py` for those who pay until they leave, and `spend.py` for shops. Both end in an `Outlook`.
"""
