"""Lets a study that was pickled with toeboard 0.1.0 open."""


class Beliefs:
    """The name under which such a pickle holds an empty `SurrogateCache`."""
