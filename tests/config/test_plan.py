import pytest
import yaml
from hydra.utils import get_object

from dimsweep.config.composer import Composer
from dimsweep.config.plan import make_plan
from dimsweep.config.sweep_file import sweep_files
from dimsweep.errors import InputError


def plan(*overrides, multirun=True):
    return make_plan(overrides, multirun=multirun, composer=Composer())


def values(key, *overrides):
    group, leaf = key.split(".")
    return [
        branch.resolve(setting)[group].get(leaf)
        for branch in plan(*overrides).branches
        for setting in branch.settings()
    ]


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("reducer.k=130:145", list(range(130, 146))),
        ("reducer.k=130:145:5", [130, 135, 140, 145]),
        ("reducer.k=range(2,5)", [2, 3, 4]),
        ("reducer.k=2,4:6,5,20", [2, 4, 5, 6, 20]),
        ("reducer.k=7:7", [7]),
        ("classifier.C=0.1:0.5:0.1", [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("classifier.C=1e-2,1", [0.01, 1.0]),
        ("classifier.class_weight=null,balanced", [None, "balanced"]),
    ],
)
def test_ranges_and_lists(override, expected):
    assert values(override.partition("=")[0], override) == expected


@pytest.mark.parametrize("name", ["12:30", "007", "C:\\x", "脸 (1)", "1e3"])
def test_text_stays_text(name):
    assert plan(f"experiment={name}").settings.experiment == name


def test_an_address_is_no_range():
    assert plan("cluster=tcp://h:1").settings.cluster == "tcp://h:1"


def test_a_setting_applies_only_where_it_exists():
    chosen = values("reducer.activation", "reducer=pca,autoencoder", "reducer.activation=relu,tanh")
    assert chosen == [None, "relu", "tanh"]


def test_width_is_another_name_for_k():
    assert values("reducer.k", "reducer=pca,autoencoder", "reducer.width=4,5", "reducer.k=9") == [
        9,
        4,
        5,
    ]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("reducer.k=145:130", "Write 130:145"),
        ("reducer.k=1:5:0", "step above 0"),
        ("classifier.C=0.1:0.5", "needs a step"),
        ("reducer.k=1:2:0.5", "whole number"),
        ("reducer.k=many", "whole number"),
        ("reducer.varience=0.9", "Did you mean reducer.variance?"),
        ("k=3", "Did you mean reducer.k?"),
        ("reducer=pac", "pca"),
        ("reducer.activation=relu", "It applies to: autoencoder"),
        ("reducer=autoencoder reducer.k=3 reducer.width=4", "only one of the two"),
        ("scaling=standart", "Did you mean standard?"),
        ("workers=1,2", "one value"),
        ("search.metric=test/f1_macro", "test rows"),
        ("classifier.C=interval(1,2)", "search.trials"),
        ("reducer.k=1:1000 classifier.C=1:1000000", "1,000,000,000 trials.*search.trials"),
        ("data=file", "data.path"),
        ("sweep=pca", "pca_k"),
        ("~seed", "cannot be removed"),
        ("hydra/launcher=joblib", "workers=N"),
        ("reducer.k=range(1,inf)", "finite"),
        ("reducer.k=interval(1,inf)", "finite"),
        ("experiment=caf\udce9", "UTF-8"),
        ("register=..x", "MLflow can use"),
        ("register=why?@best", "MLflow can use"),
    ],
)
def test_mistakes_get_one_line(overrides, message):
    with pytest.raises(InputError, match=message.replace("?", r"\?")) as error:
        plan(*overrides.split())
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("override", ["reducer.k=1:3", "reducer=pca,none", "seed=0,1"])
def test_several_values_need_multirun(override):
    with pytest.raises(InputError, match="Add -m"):
        plan(override, multirun=False)


def test_a_sweep_file_keeps_its_ranges_and_yields_to_the_command_line(new_project):
    new_project.write(
        "sweeps/mine.yaml",
        """
        overrides:
          - reducer.k=10:20
        arms:
          linear: [reducer=pca]
          curved: [reducer=autoencoder, reducer.activation=tanh]
        """,
    )
    assert values("reducer.k", "sweep=mine") == 2 * list(range(10, 21))
    assert values("reducer.k", "sweep=mine", "reducer.k=3", "reducer=pca") == [3, 3]
    assert values("reducer.k", "sweep=pca_k", "reducer.variance=0.5") == [None]
    assert plan("sweep=yale_study").published
    assert not plan("sweep=yale_study", "data=digits").published
    new_project.write("sweeps/mapping.yaml", "overrides:\n  - reducer.k: 10:20")
    with pytest.raises(InputError, match="list item"):
        plan("sweep=mapping")


@pytest.mark.parametrize("name", sweep_files())
def test_every_shipped_sweep_composes(name):
    assert plan(f"sweep={name}").branches


@pytest.mark.parametrize(
    ("group", "option"), [(g, o) for g in ("reducer", "classifier") for o in Composer().options(g)]
)
def test_each_file_has_its_constructors_defaults(group, option):
    config = plan(f"{group}={option}").branches[0].resolve({})[group]
    parameters = get_object(config.pop("_target_"))().get_params()
    config.pop("width", None)
    if option == "linear_autoencoder":
        del config["activation"]
    defaults = {key: parameters[key] for key in config}
    assert config == {k: list(v) if isinstance(v, tuple) else v for k, v in defaults.items()}


def test_hydras_flags(new_project):
    new_project.write("elsewhere/reducer/mine.yaml", "# My own\n_target_: a.B\nk: 3")
    flags = ("--config-dir", "elsewhere")
    printed = new_project.run("train", "reducer=mine", "--cfg", "job", "+note=hi", *flags).out
    assert yaml.safe_load(printed)["reducer"] == {"_target_": "a.B", "k": 3}
    assert yaml.safe_load(printed)["note"] == "hi"
    helped = new_project.run("train", "--help", "reducer=autoencoder", *flags).out
    assert all(word in helped for word in ("My own", "activation", "fashion_study", "keep_models"))


def test_a_published_entry_must_fit_in_a_tag(new_project):
    metrics = {f"test/f1/class {number}": 0.5 for number in range(300)}
    new_project.write("sweeps/long.yaml", yaml.safe_dump({"published": [{"metrics": metrics}]}))
    with pytest.raises(InputError, match="Split it"):
        plan("sweep=long")
