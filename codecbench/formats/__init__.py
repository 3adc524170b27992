"""File formats: recognition by content, look-alikes and containers."""
