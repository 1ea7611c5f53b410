from .base import RegistryBase


class PageMethods(RegistryBase):
    pass
