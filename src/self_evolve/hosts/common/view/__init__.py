"""Working out which skills and instructions a host shows its model."""
