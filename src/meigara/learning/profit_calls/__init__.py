"""Does the model know anything? Its `profit_up_probability` against the results that followed."""
