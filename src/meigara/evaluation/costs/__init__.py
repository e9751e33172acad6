"""What model requests cost: prices, the ledger, the caps, and the month's spending."""
