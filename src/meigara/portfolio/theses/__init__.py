"""The user's theses, and the tripwires that would show a thesis or an evaluation to be wrong."""
