from .base import RegistryBase


class SolvingMethods(RegistryBase):
    pass
