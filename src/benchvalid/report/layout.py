from benchvalid.core.layout import NARROW, Answer, Cell, Fragment, Page, Picture, Section, Spec, Subject, Table

__all__ = ["NARROW", "Answer", "Cell", "Fragment", "Page", "Picture", "Section", "Spec", "Subject", "Table"]
