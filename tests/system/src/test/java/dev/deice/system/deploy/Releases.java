package dev.deice.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.Command;
import dev.deice.harness.Project;
import dev.deice.harness.Template;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds releases for tests, and reads their templates. */
final class Releases {
  private Releases() {}

  /** Runs the real script on the real template, in a copy whose zips hold only {@code code}. */
  static Path small(Path scratch, String code) throws IOException {
    Path checkout = Files.createTempDirectory(scratch, "a checkout");
    Command.of("cp", "-R", "release", "pom.xml", "template.yaml", "statemachine", checkout)
        .in(Project.root())
        .run()
        .orThrow();
    for (String zip :
        List.of(
            "handlers/target/deice-light",
            "handlers/target/deice-tables",
            "handlers/target/deice-worker",
            "cli/target/deice-cli")) {
      Path file = checkout.resolve("functions/" + zip + ".zip");
      Files.createDirectories(file.getParent());
      Files.writeString(file, code + " " + zip);
    }
    Command.of(checkout.resolve("release"), "--no-build").run().orThrow();
    return checkout.resolve("target/release");
  }

  /** Fails if the release's template lacks one of the parameters, or refuses its value. */
  static Template resolve(Path release, Map<String, String> parameters) {
    return Template.resolve(release.resolve("template.yaml"), parameters);
  }

  /** The manual's first example in a language under a heading. */
  static String example(String heading, String language) throws IOException {
    String manual = Files.readString(Project.file("docs/releases.md"));
    return manual
        .split("## " + heading + "\n", 2)[1]
        .split("```" + language + "\n", 2)[1]
        .split("```", 2)[0];
  }

  /** The {@code bucket/key} of each file that CloudFormation would load. */
  static List<String> locations(Template template) {
    Stream<String> code =
        template.resources().findValues("Code").stream().map(file -> location(file, "S3"));
    Stream<String> definitions =
        template.resources().findValues("DefinitionS3Location").stream()
            .map(file -> location(file, ""));
    List<String> all = Stream.concat(code, definitions).distinct().toList();
    assertThat(all).as("three zips and three state machines").hasSize(6);
    return all;
  }

  private static String location(JsonNode file, String prefix) {
    return file.required(prefix + "Bucket").asText() + "/" + file.required(prefix + "Key").asText();
  }
}
