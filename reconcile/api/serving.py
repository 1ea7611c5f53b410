from .base import RegistryBase


class ServingMethods(RegistryBase):
    pass
