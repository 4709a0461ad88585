"""The framework's ceiling: a BentoML API that does nothing, with its slow extras turned off."""

import bentoml


@bentoml.service(metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Nothing:
    @bentoml.api
    async def predict(self) -> int:
        return 0
