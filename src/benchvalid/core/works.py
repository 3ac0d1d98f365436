"""The sentences of a methods paragraph, and the works that they can cite.

An entry holds only the details that we have a source for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum

from benchvalid.core.text import listing

_MOST_NAMED = 3
_IN_TEX = str.maketrans({"ü": r"{\"u}", "τ": r"$\tau$"})
"""BibTeX reads only ASCII."""


class Form(StrEnum):
    """A work's type of entry in BibTeX."""

    ARTICLE = "article"
    IN_PROCEEDINGS = "inproceedings"
    CHAPTER = "incollection"
    BOOK = "book"
    REPORT = "techreport"
    PREPRINT = "misc"


_VENUE_FIELDS = {
    Form.ARTICLE: "journal",
    Form.IN_PROCEEDINGS: "booktitle",
    Form.CHAPTER: "booktitle",
    Form.BOOK: "publisher",
    Form.REPORT: "institution",
    Form.PREPRINT: "howpublished",
}


@dataclass(frozen=True)
class Work:
    authors: str
    """All of them, as in 'Bell, R. M.; McCaffrey, D. F.'."""
    year: int
    title: str
    venue: str
    volume: int | None = None
    pages: str = ""
    _: KW_ONLY
    form: Form = Form.ARTICLE
    editor: str = ""
    publisher: str = ""
    """Of the book that holds a chapter."""
    number: str = ""
    """Of a report."""
    doi: str = ""
    arxiv: str = ""

    @property
    def surnames(self) -> list[str]:
        return [author.partition(",")[0] for author in self.authors.split("; ")]

    @property
    def key(self) -> str:
        return f"{self.surnames[0].lower()}{self.year}"

    @property
    def cited_as(self) -> str:
        return f"{self.surnames[0]} et al." if len(self.surnames) > _MOST_NAMED else listing(self.surnames)

    @property
    def reference(self) -> str:
        venue = f"In {self.editor} (ed.), {self.venue}" if self.editor else self.venue
        identifiers = [self.doi and f"doi:{self.doi}", self.arxiv and f"arXiv:{self.arxiv}"]
        place = [venue, self.publisher, self.volume, self.number, self.pages.replace("-", "–"), *identifiers]
        title = self.title if self.title.endswith("?") else f"{self.title}."
        return f"{self.authors} ({self.year}). {title} {', '.join(str(part) for part in place if part)}."


class Statement:
    """One sentence without its full stop, and the works to cite at its end."""

    def __init__(self, text: str, *works: Work) -> None:
        self.text = text
        self.works = works

    @property
    def with_citations(self) -> str:
        cited = "; ".join(f"{work.cited_as} {work.year}" for work in self.works)
        return f"{self.text} ({cited})." if cited else f"{self.text}."


Statements = Iterator[Statement]


def bibtex(works: Sequence[Work]) -> str:
    if not works:
        return "% This report cites no work.\n"
    return "\n\n".join(_entry(work) for work in works) + "\n"


def _entry(work: Work) -> str:
    fields = {
        "author": work.authors.replace("; ", " and ").translate(_IN_TEX),
        "year": work.year,
        "title": "{" + work.title.translate(_IN_TEX) + "}",
        _VENUE_FIELDS[work.form]: work.venue,
        "volume": work.volume,
        "number": work.number,
        "pages": work.pages.replace("-", "--"),
        "editor": work.editor,
        **({"publisher": work.publisher} if work.publisher else {}),
        "doi": work.doi,
        "note": work.arxiv and f"arXiv:{work.arxiv}",
    }
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
    return "\n".join([f"@{work.form}{{{work.key},", *lines, "}"])


_JASA = "Journal of the American Statistical Association"
_JRSS_B = "Journal of the Royal Statistical Society, Series B"
_NEURIPS = "Advances in Neural Information Processing Systems"

# fmt: off
AGRESTI_CAFFO = Work(
    "Agresti, A.; Caffo, B.", 2000,
    "Simple and effective confidence intervals for proportions and differences of proportions result from adding "
    "two successes and two failures",
    "The American Statistician", 54, "280-288",
)
ANGELOPOULOS = Work(
    "Angelopoulos, A. N.; Bates, S.; Fannjiang, C.; Jordan, M. I.; Zrnic, T.", 2023,
    "Prediction-powered inference",
    "Science", 382, "669-674",
)
BELL_MCCAFFREY = Work(
    "Bell, R. M.; McCaffrey, D. F.", 2002,
    "Bias reduction in standard errors for linear regression with multi-stage samples",
    "Survey Methodology", 28, "169-181",
)
BENJAMINI_HOCHBERG = Work(
    "Benjamini, Y.; Hochberg, Y.", 1995,
    "Controlling the false discovery rate: a practical and powerful approach to multiple testing",
    _JRSS_B, 57, "289-300",
)
BRODER = Work(
    "Broder, A. Z.", 1997,
    "On the resemblance and containment of documents",
    "Proceedings of Compression and Complexity of Sequences", pages="21-29", form=Form.IN_PROCEEDINGS,
)
CAMPBELL_FISKE = Work(
    "Campbell, D. T.; Fiske, D. W.", 1959,
    "Convergent and discriminant validation by the multitrait-multimethod matrix",
    "Psychological Bulletin", 56, "81-105",
)
CHEN = Work(
    "Chen, M.; Tworek, J.; Jun, H.; Yuan, Q.; de Oliveira Pinto, H. P.; Kaplan, J.; Edwards, H.; Burda, Y.; Joseph, "
    "N.; Brockman, G.; Ray, A.; Puri, R.; Krueger, G.; Petrov, M.; Khlaaf, H.; Sastry, G.; Mishkin, P.; Chan, B.; "
    "Gray, S.; Ryder, N.; Pavlov, M.; Power, A.; Kaiser, L.; Bavarian, M.; Winter, C.; Tillet, P.; Such, F. P.; "
    "Cummings, D.; Plappert, M.; Chantzis, F.; Barnes, E.; Herbert-Voss, A.; Guss, W. H.; Nichol, A.; Paino, A.; "
    "Tezak, N.; Tang, J.; Babuschkin, I.; Balaji, S.; Jain, S.; Saunders, W.; Hesse, C.; Carr, A. N.; Leike, J.; "
    "Achiam, J.; Misra, V.; Morikawa, E.; Radford, A.; Knight, M.; Brundage, M.; Murati, M.; Mayer, K.; Welinder, "
    "P.; McGrew, B.; Amodei, D.; McCandlish, S.; Sutskever, I.; Zaremba, W.", 2021,
    "Evaluating large language models trained on code",
    "Preprint", form=Form.PREPRINT, arxiv="2107.03374",
)
COHEN = Work(
    "Cohen, J.", 1968,
    "Weighted kappa: nominal scale agreement with provision for scaled disagreement or partial credit",
    "Psychological Bulletin", 70, "213-220",
)
DEKONINCK = Work(
    "Dekoninck, J.; Müller, M. N.; Vechev, M.", 2024,
    "ConStat: performance-based contamination detection in large language models",
    _NEURIPS, form=Form.IN_PROCEEDINGS, arxiv="2405.16281",
)
DEMPSTER = Work(
    "Dempster, A. P.; Laird, N. M.; Rubin, D. B.", 1977,
    "Maximum likelihood from incomplete data via the EM algorithm",
    _JRSS_B, 39, "1-38",
)
DESAI = Work(
    "Desai, M.; Truong, S. T.; Wallach, H.; Chouldechova, A.; Cooper, A. F.; Garcia-Gathright, J.; Ho, D. E.; "
    "Jacobs, A. Z.; Koyejo, S.; Pangakis, N.; Wang, A.", 2026,
    "What AI benchmarks actually measure: adapting convergent and discriminant validity to interrogate fifty-six AI "
    "benchmarks",
    "Conference on Language Modeling", form=Form.IN_PROCEEDINGS, arxiv="2609.08812",
)
FIELLER = Work(
    "Fieller, E. C.; Hartley, H. O.; Pearson, E. S.", 1957,
    "Tests for rank correlation coefficients. I",
    "Biometrika", 44, "470-481",
)
HOLM = Work(
    "Holm, S.", 1979,
    "A simple sequentially rejective multiple test procedure",
    "Scandinavian Journal of Statistics", 6, "65-70",
)
HUNG_FITHIAN = Work(
    "Hung, K.; Fithian, W.", 2019,
    "Rank verification for exponential families",
    "The Annals of Statistics", arxiv="1610.03944",
)
JAECKEL = Work(
    "Jaeckel, L. A.", 1972,
    "The infinitesimal jackknife",
    "Bell Laboratories", form=Form.REPORT, number="MM 72-1215-11",
)
KORN_GRAUBARD = Work(
    "Korn, E. L.; Graubard, B. I.", 1998,
    "Confidence intervals for proportions with small expected number of positive counts estimated from survey data",
    "Survey Methodology", 24, "193-201",
)
LEI = Work(
    "Lei, J.; G'Sell, M.; Rinaldo, A.; Tibshirani, R. J.; Wasserman, L.", 2018,
    "Distribution-free predictive inference for regression",
    _JASA, 113, "1094-1111",
)
MCFADDEN = Work(
    "McFadden, D.", 1974,
    "Conditional logit analysis of qualitative choice behavior",
    "Frontiers in Econometrics", pages="105-142", form=Form.CHAPTER, editor="Zarembka, P.", publisher="Academic Press",
)
NITZAN_PAROUSH = Work(
    "Nitzan, S.; Paroush, J.", 1982,
    "Optimal decision rules in uncertain dichotomous choice situations",
    "International Economic Review", 23, "289-297",
)
PATTERSON_THOMPSON = Work(
    "Patterson, H. D.; Thompson, R.", 1971,
    "Recovery of inter-block information when block sizes are unequal",
    "Biometrika", 58, "545-554",
)
RASCH = Work(
    "Rasch, G.", 1960,
    "Probabilistic Models for Some Intelligence and Attainment Tests",
    "Danish Institute for Educational Research", form=Form.BOOK,
)
REN = Work(
    "Ren, R.; Basart, S.; Khoja, A.; Gatti, A.; Phan, L.; Yin, X.; Mazeika, M.; Pan, A.; Mukobi, G.; Kim, R. H.; "
    "Fitz, S.; Hendrycks, D.", 2024,
    "Safetywashing: do AI safety benchmarks actually measure safety progress?",
    _NEURIPS, form=Form.IN_PROCEEDINGS, arxiv="2407.21792",
)
SIEGEL = Work(
    "Siegel, A. F.", 1982,
    "Robust regression using repeated medians",
    "Biometrika", 69, "242-244",
)
SPEARMAN = Work(
    "Spearman, C.", 1904,
    "The proof and measurement of association between two things",
    "The American Journal of Psychology", 15, "72-101",
)
WORSLEY = Work(
    "Worsley, K. J.", 1982,
    "An improved Bonferroni inequality and applications",
    "Biometrika", 69, "297-302",
)
YAO = Work(
    "Yao, S.; Shinn, N.; Razavi, P.; Narasimhan, K.", 2024,
    "τ-bench: a benchmark for tool-agent-user interaction in real-world domains",
    "Preprint", form=Form.PREPRINT, arxiv="2406.12045",
)
ZHAO = Work(
    "Zhao, Q.; Small, D. S.; Su, W.", 2019,
    "Multiple testing when many p-values are uniformly conservative, with application to testing qualitative "
    "interaction in educational interventions",
    _JASA, doi="10.1080/01621459.2018.1497499",
)
# fmt: on
