"""From prices and statements to features, robust scores and hard filters. Pure."""
