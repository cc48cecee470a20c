import base64
import re
import zlib

import numpy as np
import pytest
import stl
from hypothesis import given
from hypothesis import strategies as st

from phenogym import InputError
from phenogym.envs.softbot import Materials, World, read_vxa, simulate, write_stl, write_vxa
from phenogym.envs.softbot.cells import SIZE
from phenogym.envs.softbot.physics import PHASES
from phenogym.envs.softbot.trial import Trial
from phenogym.envs.softbot.vxa import read_voxels

BODY = np.random.default_rng(0).integers(0, 5, (4, 3, 2))
# In the manner of the files of 2013: other ids, another tag for the time, and few elements.
FOREIGN = """<?xml version="1.0" encoding="ISO-8859-1"?>
<VXA Version="1.0">
<Simulator><SimStop><SimStopTime>0.125</SimStopTime></SimStop></Simulator>
<Environment><Thermal><TempEnabled>1</TempEnabled><VaryTempEnabled>1</VaryTempEnabled>
<TempAmplitude>10</TempAmplitude><TempPeriod>0.025</TempPeriod></Thermal></Environment>
<VXC><Palette>
<Material ID="1"><Name>é</Name><Mechanical><Elastic_Mod>1e+007</Elastic_Mod><CTE>0.01</CTE></Mechanical></Material>
<Material ID="2"><Mechanical><Elastic_Mod>1e+007</Elastic_Mod><CTE>0</CTE></Mechanical></Material>
<Material ID="3"><Mechanical><Elastic_Mod>1e+007</Elastic_Mod><CTE>-0.01</CTE></Mechanical></Material>
<Material ID="4"><Mechanical><Elastic_Mod>5e+007</Elastic_Mod></Mechanical></Material>
</Palette>
<Structure Compression="ASCII_READABLE"><X_Voxels>3</X_Voxels><Y_Voxels>2</Y_Voxels><Z_Voxels>1</Z_Voxels>
<Data><Layer><![CDATA[123400]]></Layer></Data></Structure></VXC></VXA>
"""
RAW = bytes([1, 2, 3, 4, 0, 0])


def read(folder, text, encoding="latin-1"):
    (folder / "body.vxa").write_bytes(text.encode(encoding))
    return read_vxa(folder / "body.vxa")


def packed(compression, data):
    return FOREIGN.replace("ASCII_READABLE", compression).replace("123400", base64.b64encode(data).decode())


def test_a_file_brings_back_the_body_and_its_physics(tmp_path):
    materials = Materials(soft_modulus=4e6, muscle_modulus=5e6, amplitude=0.11, density=9e5, static_friction=0.9)
    world = World(voxel_size=0.002, gravity=9.81, frequency=30, drag=0.01, step_fraction=0.7, floor_damping=0.5)
    arguments = {"cycles": 1.5, "settle": 0.01, "self_collision": False, "materials": materials, "world": world}
    write_vxa(tmp_path / "body.vxa", BODY, **arguments)
    scene = read_vxa(tmp_path / "body.vxa")
    assert (scene.body == BODY).all() and {name: getattr(scene, name) for name in arguments} == arguments
    assert (scene.simulate().positions == simulate(BODY, **arguments).positions).all()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FOREIGN, "latin-1"),
        (FOREIGN.replace("\n", "\r\n").replace("123400", " 123\n400 "), "utf-8-sig"),
        (FOREIGN.replace("ISO-8859-1", "UTF-16"), "utf-16"),
        (FOREIGN.replace("<CTE>-0.01", "<MaterialTempPhase>3.14159</MaterialTempPhase><CTE>0.01"), "latin-1"),
        (packed("BASE64", RAW), "latin-1"),
        (packed("ZLIB", zlib.compress(RAW)), "latin-1"),
    ],
    ids=range(6),
)
def test_materials_are_known_by_their_properties(tmp_path, text, encoding):
    scene = read(tmp_path, text, encoding)
    assert scene.body[..., 0].T.tolist() == [[3, 1, 4], [2, 0, 0]]
    assert (scene.cycles, scene.settle, scene.materials) == (5, 0, Materials(amplitude=0.1))


@pytest.mark.parametrize(("layer", "material"), [("400000", 2), ("200000", 1)])
def test_a_lone_tissue_is_placed_by_the_rest_of_the_palette(tmp_path, layer, material):
    assert read(tmp_path, FOREIGN.replace("123400", layer)).body.max() == material


def test_a_lone_soft_tissue_stays_soft_beside_softer_muscle(tmp_path):
    write_vxa(tmp_path / "body.vxa", [[[1, 3]]], materials=Materials(muscle_modulus=5e6))
    assert read_vxa(tmp_path / "body.vxa").body.tolist() == [[[1, 3]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FOREIGN[:-20], "not valid XML"),
        ("<VXC/>", "no VXA/VXC/Structure"),
        (FOREIGN.replace(">3<", ">100000<"), "limit of 32"),
        (FOREIGN.replace("123400", "12340"), "layer 1 has 5 voxels"),
        (FOREIGN.replace("123400", "123407"), "material 7"),
        (FOREIGN.replace("123400", "000000"), "empty"),
        (FOREIGN.replace("Z_Voxels>1", "Z_Voxels>2"), "1 layers"),
        (FOREIGN.replace("0.025", "0,025"), "TempPeriod is '0,025'"),
        (FOREIGN.replace("-0.01", "-0.02"), "differ in amplitude"),
        (FOREIGN.replace("</Data>", "</Data><PhaseOffset><Layer/></PhaseOffset>"), "PhaseOffset"),
        (packed("ZLIB", zlib.compress(bytes(10**7))), "layer 1 has 1025 voxels"),
        (FOREIGN + " " * 4_000_000, "over the limit"),
        (
            '<!DOCTYPE a [<!ENTITY e0 "ha">'
            + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
            + "]><a>&e10;</a>",
            "not valid XML",
        ),
    ],
    ids=range(13),
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(st.data())
def test_any_value_gives_a_scene_or_a_clear_error(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "any.vxa"
    write_vxa(path, BODY)
    text = path.read_text()
    start, end = data.draw(st.sampled_from([match.span() for match in re.finditer(r"-?[\d.]+", text)]))
    value = data.draw(st.sampled_from(["", "0", "-1", "1e308", "1e-320", "nan", "9" * 5000]) | st.text(max_size=4))
    try:
        scene = read(path.parent, text[:start] + value + text[end:], "utf-8")
    except InputError as error:
        assert "body.vxa" in str(error) and len(str(error)) < 500
    else:
        assert scene.body.any() and scene.body.max() <= 4


def test_phases_shift_each_muscles_wave(tmp_path):
    """Half a cycle makes a muscle its opposite; and a quarter is the same wave, begun earlier."""
    body = np.array([[[3], [1]], [[4], [3]], [[3], [4]]])
    opposite, arguments = np.where(body > 2, 7 - body, body), {"cycles": 2, "settle": 0.01}
    shifted = simulate(body, phases=np.full(body.shape, 0.5), **arguments)
    np.testing.assert_allclose(shifted.positions, simulate(opposite, **arguments).positions, atol=1e-3)
    lattice = Trial().lattice(body, 1, np.full(body.shape, 0.25))
    lattice.beat(0, 1)
    np.testing.assert_allclose(lattice.rows(SIZE, 1)[:, 0], 1 + 0.14 * PHASES[body.ravel()], atol=1e-6)

    layer = "<PhaseOffset><Layer><![CDATA[0.1, 0.2, -0.25, 0, 0, 0, ]]></Layer></PhaseOffset>"
    scene = read(tmp_path, FOREIGN.replace("</Data>", f"</Data>{layer}"))
    assert scene.phases[:, 0, 0].tolist() == [0.1, 0.2, 0.75]
    assert (scene.simulate().positions != read(tmp_path, FOREIGN).simulate().positions).any()


def test_a_body_loads_whatever_else_its_file_holds(tmp_path):
    text = FOREIGN.replace("</Data>", "</Data><Stiffness><Layer>1</Layer></Stiffness>").replace("-0.01", "-0.02")
    with pytest.raises(InputError, match=r"amplitude|Stiffness"):
        read(tmp_path, text)
    assert read_voxels(tmp_path / "body.vxa")[..., 0].T.tolist() == [[3, 1, 4], [2, 0, 0]]


def test_voxcrafts_ids_stop_and_switches(tmp_path):
    formula = "<StopConditionFormula><mtSUB><mtVAR>t</mtVAR><mtCONST>2</mtCONST></mtSUB></StopConditionFormula>"
    text = re.sub(r' ID="\d"', "", re.sub("<SimStop>.*</SimStop>", f"{formula}<Collisions/>", FOREIGN))
    scene = read(tmp_path, text.replace("<Thermal>", "<Gravity><GravEnabled>1</GravEnabled></Gravity><Thermal>"))
    assert (scene.body == read(tmp_path, FOREIGN).body).all()
    assert (scene.cycles, scene.self_collision, scene.world.floor_stiffness) == (80, False, 0)
    with pytest.raises(InputError, match="by time alone"):
        read(tmp_path, text.replace(">t<", ">x<"))


def test_an_stl_file_encloses_the_body(tmp_path):
    write_stl(tmp_path / "body.stl", BODY, voxel_size=2)
    a, b, c = stl.Mesh.from_file(tmp_path / "body.stl").vectors.swapaxes(0, 1)
    assert (a * np.cross(b, c)).sum() / 6 == 8 * np.count_nonzero(BODY)


def with_tags(world="", material=""):
    return FOREIGN.replace("</Simulator>", f"{world}</Simulator>").replace("<CTE>0.01", f"{material}<CTE>0.01")


CILIA = "</Data><BaseCiliaForce><Layer>1</Layer></BaseCiliaForce>"
PUSH = "<ForceField><x_forcefield><mtCONST>{}</mtCONST></x_forcefield></ForceField>"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (with_tags("<StickyFloor>1</StickyFloor>"), "StickyFloor"),
        (with_tags("<FluidEnvironment>true</FluidEnvironment>"), "FluidEnvironment"),
        (with_tags("<NumFixed>2</NumFixed>"), "NumFixed"),
        (with_tags("<Z_Dim_Adj>0.8</Z_Dim_Adj>"), "Z_Dim_Adj"),
        (with_tags(PUSH.format(3)), "ForceField"),
        (with_tags(material="<Fixed>1</Fixed>"), "Fixed"),
        (with_tags(material="<Cilia>0.5</Cilia>"), "Cilia"),
        (with_tags().replace("</Data>", CILIA), "BaseCiliaForce"),
        (FOREIGN.replace("VaryTempEnabled>1", "VaryTempEnabled>0"), "VaryTempEnabled"),
    ],
    ids=range(9),
)
def test_what_is_on_and_not_simulated_is_refused_by_name(tmp_path, text, name):
    with pytest.raises(InputError, match=name):
        read(tmp_path, text)
    assert read_voxels(tmp_path / "body.vxa").any()


@pytest.mark.parametrize(
    "text",
    [
        with_tags("<StickyFloor>0</StickyFloor><Z_Dim_Adj>1</Z_Dim_Adj>" + PUSH.format(0), "<Fixed>0</Fixed>"),
        with_tags("<EnableCilia>0</EnableCilia>", "<Cilia>1</Cilia>").replace("</Data>", CILIA),
        with_tags("<FloorEnabled>0</FloorEnabled><StickyFloor>1</StickyFloor>", "<uStatic>3</uStatic>"),
        with_tags(material="<Fixed>1</Fixed>").replace("123400", "223400"),
        with_tags(material="<MaterialTempPhase>1</MaterialTempPhase>")
        .replace("<TempEnabled>1", "<TempEnabled>0")
        .replace("0.025", "0")
        .replace("</Data>", "</Data><PhaseOffset><Layer/></PhaseOffset>"),
    ],
    ids=range(5),
)
def test_what_is_off_does_not_stop_a_file(tmp_path, text):
    assert np.count_nonzero(read(tmp_path, text).body) == 4


def test_muscles_may_only_contract(tmp_path):
    scene = read(tmp_path, with_tags("<EnableExpansion>0</EnableExpansion><EnableCollision>0</EnableCollision>"))
    assert not scene.materials.swells and not scene.self_collision
    lattice = Trial(materials=scene.materials).lattice(np.array([[[3], [4]]]), 1)
    lattice.advance(np.ones(1, "f4"))
    np.testing.assert_allclose(lattice.rows(SIZE, 1)[:, 0], [1, 0.9], atol=1e-6)
    write_vxa(tmp_path / "body.vxa", BODY, materials=scene.materials)
    assert not read_vxa(tmp_path / "body.vxa").materials.swells
