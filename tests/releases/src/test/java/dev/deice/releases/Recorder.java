package dev.deice.releases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pins the code that is checked out. It runs only when named: see the README. */
class Recorder {
  private final Release release =
      new Release(
          Path.of(Objects.requireNonNull(System.getProperty("release"), "Give -Drelease=VERSION")));

  @TempDir Path scratch;

  @Test
  void record() throws Exception {
    assertThat(release.folder().resolve("executions"))
        .as("a release is pinned once")
        .doesNotExist();
    for (Path machine : Release.list(Release.PROJECT.resolve("statemachine"))) {
      write(
          "statemachine/" + machine.getFileName(),
          JsonDocuments.parse(Release.read(machine)) + "\n");
    }
    for (var recording : new Scenarios(release).record().entrySet()) {
      write("executions/" + recording.getKey() + ".json.gz", recording.getValue().toString());
    }
    JsonNode policy = new YAMLMapper().readTree(release.folder().resolve("policy.yaml").toFile());
    Map<String, JsonNode> keys = new TreeMap<>();
    policy.forEachEntry(keys::put);
    List.of("include", "exclude", "rules").forEach(keys::remove);
    recordCommands(keys);
    assertThat(release.json("commands/03-plan.json").at("/report/tables/0/run/policy").fieldNames())
        .toIterable()
        .as("policy.yaml has every key")
        .containsExactlyInAnyOrderElementsOf(keys.keySet());
    recordInputs(keys);
    for (var list : new Offers(release).lists().entrySet()) {
      write("offers/" + list.getKey(), String.join("\n", leaves(list.getValue().call())) + "\n");
    }
  }

  private void recordCommands(Map<String, JsonNode> keys) throws IOException {
    List<String> flags = new ArrayList<>(List.of("plan", "db.t"));
    keys.forEach(
        (key, value) ->
            flags.add(
                "--"
                    + key.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT)
                    + "="
                    + value.asText()));
    List<List<String>> commands = new ArrayList<>();
    for (String words :
        List.of(
            "plan db.t --audit --retain 1h",
            "plan --policy " + release.folder().resolve("policy.yaml"),
            "probe db.* --reclaimable --all-partitions",
            "probe db.t --no-listing",
            "probe db.t --reclaimable --orphans-warning=1B --fail-on warning",
            "verify db.t",
            "doctor db.t",
            "erase db.t --where id=6",
            "run db.absent",
            "run db.t --retain soon",
            "run db.t --max-rounds=1 --round-time=1ms",
            "run db.t --steps compact,manifests,expire,sweep --retain 1h",
            "erase db.t --where id=2 --apply",
            "run db.t --scheduled --concurrency 2",
            "probe db.t --scheduled",
            "history db.t --no-fold --limit 5",
            "rollback db.t --to first --apply",
            "undo db.t --run last",
            "recover db.t --deep",
            "unowned s3://lake")) {
      commands.add(List.of(words.split(" ")));
    }
    commands.add(2, flags);
    for (int index = 0; index < commands.size(); index++) {
      List<String> arguments = commands.get(index);
      Product.Exit answer = OffersTest.command(release, arguments, scratch);
      JsonNode report = JsonDocuments.parse(answer.out().getBytes(UTF_8));
      write(
          "commands/%02d-%s.json".formatted(index + 1, arguments.get(0)),
          line(Map.of("arguments", arguments, "status", answer.status(), "report", report)));
    }
  }

  private void recordInputs(Map<String, JsonNode> keys) throws IOException {
    List<Object> inputs =
        new ArrayList<>(
            List.of(
                keys,
                Map.of("table", "db.t", "dryRun", true, "acceptOrphans", true),
                Map.of("tables", List.of("db.a", "db.b"), "exclude", List.of("db.b")),
                Map.of("mode", "maintain"),
                Map.of("mode", "probe", "depth", "metadata"),
                Map.of("mode", "repair", "depth", "files")));
    for (String event : List.of("alarm-critical", "console", "schedule")) {
      inputs.add(
          JsonDocuments.parse(Release.read(Release.PROJECT.resolve("events/" + event + ".json"))));
    }
    var lines = new StringBuilder();
    for (Object input : inputs) {
      JsonNode selected = OffersTest.select(release, input);
      assertThat(selected.has("run")).as("%s", selected).isTrue();
      lines.append(line(Map.of("input", input, "selected", selected)));
    }
    write("inputs.jsonl", lines.toString());
  }

  /** Leaves out a field's line where the next gives its type or a field within it. */
  private static List<String> leaves(Set<String> lines) {
    var sorted = new TreeSet<>(lines);
    return sorted.stream()
        .filter(
            line -> {
              String next = Objects.toString(sorted.higher(line), "");
              return !line.contains(" .") || !next.matches(Pattern.quote(line) + "[ .\\[].*");
            })
        .toList();
  }

  private static String line(Map<String, Object> fields) {
    return JsonDocuments.tree(new TreeMap<>(fields)) + "\n";
  }

  private void write(String name, String text) throws IOException {
    Path file = release.folder().resolve(name);
    Files.createDirectories(file.getParent());
    try (OutputStream stream = Files.newOutputStream(file);
        OutputStream out = name.endsWith(".gz") ? new GZIPOutputStream(stream) : stream) {
      out.write(text.getBytes(UTF_8));
    }
  }
}
