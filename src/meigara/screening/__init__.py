"""From prices and statements to checked features, scores and filters; and screens on those."""
