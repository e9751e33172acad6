"""What a portfolio of picks would have made: for backtests, and the scorecard in money."""
