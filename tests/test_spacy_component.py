import pytest
import spacy
from helpers import found
from spacy.ty import ListenedToComponent, TrainableComponent

TEXT = "Mayo gave digoxin for heart failure."


def entities(spans):
    return [(span.text, span.label_) for span in spans]


def test_the_entry_point_gives_a_component_that_others_can_follow(bundled):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "OLD", "pattern": "heart"}])
    nlp.add_pipe("medshot")
    docs = [*nlp.pipe([TEXT, "", "Take metformin500mg."]), nlp(TEXT)]
    assert (
        entities(docs[0].spans["medshot"])
        == entities(docs[3].spans["medshot"])
        == found(bundled.tag(TEXT))
    )
    assert {("digoxin", "Drug"), ("heart", "OLD")} <= set(entities(docs[0].ents))
    assert docs[2].spans["medshot"].attrs["offsets"] == [(5, 14), (14, 19)]
    assert len(docs[2].ents) == 1


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_saved_pipeline_holds_its_model(learned, tmp_path):
    learned.save(tmp_path / "model")
    nlp = spacy.blank("en")
    nlp.add_pipe("medshot", config={"model": str(tmp_path / "model"), "labels": ["Med"]})
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "model").rename(tmp_path / "gone")
    docs = spacy.load(tmp_path / "pipeline").pipe([TEXT] * 3, n_process=2, batch_size=1)
    expected = found(learned.only(["Med"]).tag(TEXT))
    assert ("digoxin", "Med") in expected
    assert [entities(doc.ents) for doc in docs] == [expected] * 3


def test_nothing_that_spacy_probes_for_loads_the_model(tmp_path):
    component = spacy.blank("en").add_pipe("medshot", config={"model": str(tmp_path / "gone")})
    probed = ListenedToComponent.__annotations__ | TrainableComponent.__annotations__
    assert "model" in probed
    assert not any(hasattr(component, name) for name in probed)
