"""What each report says: results in, documents out."""
