from toeboard_registry.store import Store


def opening_view(store: Store) -> str:
    return ""
