from .base import RegistryBase


class SignInMethods(RegistryBase):
    pass
