package dev.deice.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Project;
import dev.deice.harness.Python;
import dev.deice.harness.Template;
import dev.deice.harness.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReleaseScriptIT {
  private static final Path SCRIPT = Project.file("release");
  private static final Map<String, String> PARAMETERS =
      Map.of("Tables", "db.t", "TableBuckets", "lake", "ProbeOnCommit", "true");

  @TempDir Path scratch;

  private static Template resolve(Path release) {
    Map<String, String> parameters = new HashMap<>(PARAMETERS);
    parameters.put("ReleaseBucket", "code");
    return Releases.resolve(release, parameters);
  }

  @Test
  void theReleasedTemplateIsTheSameStackWithItsFilesInS3() throws IOException {
    Path release = Releases.small(scratch, "code");
    Template source = Template.resolve(PARAMETERS);
    Template released = resolve(release);

    List<String> local = Releases.locations(source);
    List<String> uploaded = Releases.locations(released);
    for (int index = 0; index < local.size(); index++) {
      assertThat(release.resolve(uploaded.get(index).replace("code/deice/", "")))
          .hasSameBinaryContentAs(release.resolve(local.get(index).replace("local/", "../../")));
    }
    assertThat(withoutLocations(released)).isEqualTo(withoutLocations(source));
    assertThat(released.outputs()).isEqualTo(source.outputs());
  }

  private static JsonNode withoutLocations(Template template) {
    JsonNode resources = template.resources().deepCopy();
    for (String property : List.of("Code", "DefinitionS3Location")) {
      resources.findParents(property).forEach(parent -> ((ObjectNode) parent).remove(property));
    }
    return resources;
  }

  @Test
  void aWrongTagOrAFolderInUseIsRefusedBeforeAnythingIsBuilt() throws IOException {
    Command.Result tag = Command.of(SCRIPT, "--no-build", "--tag", "v0.0.1", scratch).run();
    assertThat(tag.status()).isOne();
    assertThat(tag.err()).contains("The tag is 'v0.0.1', but pom.xml has version");
    assertThat(scratch).isEmptyDirectory();

    Files.writeString(scratch.resolve("template.yaml"), "mine");
    assertThat(Command.of(SCRIPT, "--no-build", scratch).run().err()).contains("is not empty");
    assertThat(scratch.resolve("template.yaml")).hasContent("mine");
  }

  @Test
  void theScriptPassesShellcheck() {
    Command.Result check = Tools.command("shellcheck", SCRIPT).run();
    assertThat(check.status()).as(check.out()).isZero();
  }

  @Tag("slow")
  @Test
  void theRealPackagesAreReleasedWithTheirVersionAndChecksums() throws IOException {
    String version = Files.readString(Project.file("pom.xml")).split("</?version>", 3)[1];
    Command.of(SCRIPT, "--no-build", "--tag", "v" + version, ".").in(scratch).run().orThrow();

    assertThat(Command.of("shasum", "-c", "SHA256SUMS").in(scratch).run().orThrow().out().lines())
        .hasSize(8)
        .contains("template.yaml: OK", "deice-cli-" + version + ".zip: OK");
    assertThat(Releases.locations(resolve(scratch))).allMatch(key -> key.contains(version));
    Path template = scratch.resolve("template.yaml");
    Python.code("from cfnlint.runner import main; exit(main())", template).run().orThrow();

    String read =
        "import json, sys; from samtranslator.yaml_helper import yaml_parse;"
            + " print(json.dumps(yaml_parse(open(sys.argv[1]).read())))";
    JsonNode parsed = JsonTrees.parse(Python.code(read, template).run().orThrow().out());
    assertThat(
            parsed.get("Metadata").findValues("Parameters").stream()
                .flatMap(JsonNode::valueStream)
                .map(JsonNode::asText))
        .as("the console's groups")
        .startsWith("Tables", "TableBuckets", "Email", "ReleaseBucket")
        .containsExactlyInAnyOrderElementsOf(
            parsed.get("Parameters").propertyStream().map(Map.Entry::getKey).toList());
  }

  @Tag("slow")
  @Test
  void otherCodeOfTheSameVersionHasOtherKeys() throws IOException {
    List<String> before = Releases.locations(resolve(Releases.small(scratch, "before")));
    List<String> after = Releases.locations(resolve(Releases.small(scratch, "after")));

    assertThat(after)
        .filteredOn(before::contains)
        .hasSize(3)
        .allMatch(key -> key.endsWith(".asl.json"));
  }

  @Tag("slow")
  @Test
  void theManualsCommandsDeployItWithTheAwsCli() throws IOException {
    Path release = Releases.small(scratch, "code");
    try (var account = new MotoAccount()) {
      account.shell(Releases.example("AWS CLI", "sh")).in(release.resolve("../..")).run().orThrow();

      assertThat(account.assertDeployed(release)).containsEntry("Tables", "logs.requests");
    }
  }

  @Tag("slow")
  @Test
  void theWorkflowsPassActionlint() {
    Command.Result lint =
        Tools.slowCommand("actionlint", ".github/workflows/ci.yml", ".github/workflows/release.yml")
            .in(Project.root())
            .run();
    assertThat(lint.status()).as(lint.out() + lint.err()).isZero();
  }
}
