from .base import RegistryBase


class CheckerMethods(RegistryBase):
    pass
