from .base import RegistryBase


class HistoryMethods(RegistryBase):
    pass
