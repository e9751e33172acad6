"""The other side of each comparison. These run in the peers' environments, without Meigara."""
