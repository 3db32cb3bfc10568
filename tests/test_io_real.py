"""The files as users download them, against counts made independently."""

import pytest

from sksubtype import io
from sksubtype.preprocessing import paired_difference

pytestmark = pytest.mark.filterwarnings("ignore:.*(repeated|left out)")


@pytest.fixture
def formats(shared):
    return shared / "formats"


def counts(cohort):
    return len(cohort.y), cohort.y["event"].sum()


def test_xena_mirna(formats):
    matrix = io.read_expression(formats / "xena/miRNA_HiSeq_gene.gz")
    assert (matrix.shape, matrix.isna().to_numpy().sum()) == ((311, 2048), 419_061)
    cohort = io.load_cohort(
        formats / "xena/miRNA_HiSeq_gene.gz", formats / "xena/KIRC_clinicalMatrix.gz"
    )
    assert counts(cohort) == (238, 72)
    reasons = cohort.exclusions.query("kind == 'sample'")["reason"].value_counts()
    assert (reasons["normal tissue"], reasons["not a primary tumour"], reasons.sum()) == (
        70,
        1,
        311 - 238,
    )
    anyone = matrix.index.to_frame().assign(time=1, event=1).drop(columns="sample")
    tumours = io.load_cohort(matrix, anyone)
    assert (len(tumours.X), len(paired_difference(tumours.X, tumours.normals))) == (240, 67)


def test_xena_survival_with_dotted_barcodes(formats):
    path = formats / "xena/TCGA-LUAD.survival.tsv"
    assert len(io.read_clinical(path)) == 738
    assert counts(io.load_cohort(None, path)) == (509, 183)


def test_cbioportal(formats):
    luad, study = formats / "cbioportal/luad_tcga_pan_can_atlas", formats / "cbioportal/study_es_0"
    assert (
        len(io.read_clinical(luad))
        == len(io.read_clinical(luad / "data_clinical_patient.txt"))
        == 566
    )
    cohort = io.load_cohort(None, luad)
    assert (*counts(cohort), (cohort.y["time"] == 0).sum()) == (505, 182, 4)
    assert io.read_expression(study).shape == (526, 6)
    assert counts(io.load_cohort(study)) == (524, 63)
    X, y, exclusions = io.load_cohort(study, subtype="subtype")
    assert (exclusions["reason"] == "missing subtype").sum() == 24
    by_subtype = X.assign(event=y["event"]).groupby("subtype")["event"].agg(["size", "sum"])
    assert [2, 0] in by_subtype.to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("geo_series_matrix/GSE14520-GPL571_series_matrix.txt.gz", (43, 22_268)),
        ("geo_series_matrix/GSE42872_series_matrix.txt.gz", (6, 33_297)),
        ("geo_soft/GDS507.soft.gz", (17, 22_645)),
        ("gct/Leukemia_hgu95av2.gct", (48, 12_564)),
    ],
)
def test_matrices(formats, name, shape):
    matrix = io.read_expression(formats / name)
    assert matrix.shape == shape
    if "geo" in name:
        assert set(io.read_clinical(formats / name).index) == set(matrix.index)


def test_ragged_characteristics(formats):
    path = formats / "geo_series_matrix/GSE78220_series_matrix.txt.gz"
    clinical = io.read_clinical(path)
    assert clinical["vital status"].value_counts().to_dict() == {"Alive": 16, "Dead": 12}
    assert (
        len(clinical),
        clinical["overall survival (days)"].isna().sum(),
        clinical["braf"].count(),
    ) == (28, 1, 14)
    with pytest.raises(ValueError, match="no expression rows"):
        io.read_expression(path)
    with pytest.raises(ValueError, match=r"'Alive' and 'Dead'.*event_value"):
        io.load_cohort(None, path, "overall survival (days)", "vital status")


def test_packed_characteristics(formats):
    clinical = io.read_clinical(formats / "geo_pdata_csv/GSE3141_full_pdata.csv")
    assert clinical["Cell type"].value_counts().to_dict() == {"A": 58, "S": 53}
    assert clinical.loc["GSM70125", "Surv(months)"] == pytest.approx(57.8333, abs=1e-4)


def test_gdc(formats):
    matrix = io.read_expression(formats / "gdc_htseq")
    assert matrix.shape == (3, 60_483)
    totals = matrix.sum(axis=1).rename(lambda name: name[:4]).to_dict()
    assert totals == {"d998": 75_173_405, "dfe0": 98_856_823, "e30e": 45_714_748}
    times = ["days_to_death", "days_to_last_follow_up"]
    X, _, exclusions = io.load_cohort(
        None, formats / "gdc_htseq/clinical.tsv", times, "vital_status", event_value="dead"
    )
    assert X.index.str.startswith("TCGA").all()
    assert exclusions.empty


@pytest.mark.parametrize(("arm", "expected"), [("chop", (158, 89)), ("rchop", (182, 47))])
def test_complete_cases(shared, arm, expected):
    folder = shared / "cohorts" / f"dlbcl_gse10846_{arm}"
    covariates = ["age", "stage", "ecog", "ldh_ratio"]
    assert (
        counts(
            io.load_cohort(
                folder / "expression.csv.gz", folder / "clinical.csv", covariates=covariates
            )
        )
        == expected
    )


def test_every_cohort_equals_a_plain_read(shared, cohort):
    for folder in (shared / "cohorts").iterdir():
        (X, y, _), expected = (
            io.load_cohort(folder / "expression.csv.gz", folder / "clinical.csv"),
            cohort(folder.name),
        )
        assert X.columns.equals(expected[0].columns)
        assert X.iloc[:, :40].round(6).equals(expected[0].iloc[:, :40].round(6))
        assert (y["event"] == expected[1]["event"]).all()
        assert y["time"] == pytest.approx(expected[1]["time"])


def test_annotation(formats):
    assert io.read_probe_map(formats / "geo_gpl/GPL97.annot.gz")["200000_s_at"] == "PRPF8"
    assert io.read_probe_map(formats / "geo_soft/GDS507.soft.gz")["200000_s_at"] == "PRPF8"
    assert (
        io.read_probe_map(formats / "probe_annotation/GPL570_probe_symbol.DERIVED.csv")["1053_at"]
        == "RFC2"
    )
    assert len(io.read_gmt(formats / "gmt/h.all.v7.0.symbols.gmt")) == 50
    edges = io.read_edges(formats / "interactions/HPRD_edges.DERIVED.tsv")
    assert (len(edges), (edges["gene1"] == edges["gene2"]).sum()) == (36_504, 2044)
    assert io.read_edges(formats / "interactions/string_interactions.tsv").iloc[0].tolist() == [
        "AKT1",
        "MAPK1",
    ]
