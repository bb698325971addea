package dev.deice.releases;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What this version offers, as lines. A later version may add lines, and must keep each. */
final class Offers {
  private static final String API = "dev.deice.core.api";

  private final Release release;
  private final Set<String> metrics = new TreeSet<>();
  private final Set<String> answers = new TreeSet<>();
  private final Set<String> stored = new TreeSet<>();

  /**
   * Metrics, answers and stored files are those of that release's executions, run from their start.
   */
  Offers(Release release) {
    this.release = release;
  }

  /** By file name. */
  Map<String, Callable<Set<String>>> lists() {
    return new TreeMap<>(
        Map.of(
            "commands.txt",
            Offers::commands,
            "stack.txt",
            Offers::stack,
            "java.txt",
            Offers::java,
            "codes.txt",
            Offers::codes,
            "prometheus.txt",
            this::prometheus,
            "answers.txt",
            () -> afterExecutions(answers),
            "metrics.txt",
            () -> afterExecutions(metrics),
            "stored.txt",
            () -> afterExecutions(stored)));
  }

  /** From the completion script, which has a function for each command. */
  private static Set<String> commands() {
    Set<String> lines = new TreeSet<>();
    String command = "";
    for (String line :
        new Account(0).product.command(List.of("completion")).out().lines().toList()) {
      Matcher function = Pattern.compile("function _picocli_(\\w+)\\(.*").matcher(line);
      Matcher words =
          Pattern.compile(" *local (flag_opts|arg_opts|\\w+_option_args)=(.*)").matcher(line);
      if (function.matches()) {
        command = function.group(1).replace('_', ' ');
        lines.add(command);
      } else if (words.matches()) {
        String form =
            switch (words.group(1)) {
              case "flag_opts" -> "%s %s";
              case "arg_opts" -> "%s %s VALUE";
              default -> "%s takes %s";
            };
        for (String word : Text.matches("[\\w-]+", words.group(2).replaceFirst("#.*", ""))) {
          lines.add(form.formatted(command, word));
        }
      }
    }
    return lines;
  }

  /** The series in the metrics file, without their values. */
  private Set<String> prometheus() throws IOException {
    Path scratch = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "metrics");
    Path file = scratch.resolve("deice.prom");
    for (String command : List.of("run", "probe")) {
      OffersTest.command(release, List.of(command, "db.t", "--metrics-file=" + file), scratch);
    }
    return new TreeSet<>(
        Text.matches("(?m)^deice_\\S+", Files.readString(file).replaceAll("=\"[^\"]*\"", "")));
  }

  /** The runbook has an entry for each error and finding, and notifications link to it. */
  private static Set<String> codes() throws IOException {
    String runbook = Files.readString(Release.PROJECT.resolve("docs/runbook.md"));
    return new TreeSet<>(Text.matches("(?m)(?<=^### )[A-Z_]+$", runbook));
  }

  private static Set<String> stack() throws IOException {
    JsonNode template =
        new YAMLMapper().readTree(Release.PROJECT.resolve("template.yaml").toFile());
    Set<String> lines = new TreeSet<>();
    Set<String> required = new TreeSet<>();
    for (var entry : template.get("Parameters").properties()) {
      String name = "parameter " + entry.getKey();
      JsonNode parameter = entry.getValue();
      for (String key : List.of("Type", "Default", "MinValue", "MaxValue")) {
        if (parameter.has(key)) {
          lines.add(name + " " + key + " " + parameter.get(key));
        }
      }
      parameter.path("AllowedValues").forEach(value -> lines.add(name + " allows " + value));
      if (!parameter.has("Default")) {
        required.add(entry.getKey());
      }
    }
    // On one line, since one more would break an update.
    lines.add("required " + required);
    // An update replaces a resource whose name changes, and the bucket's holds the state.
    for (var output : template.get("Outputs").properties()) {
      JsonNode value = output.getValue().get("Value");
      // An !If is read as a list. Its first branch is what the default parameters give.
      lines.add("output " + output.getKey() + " " + (value.isArray() ? value.get(1) : value));
    }
    template.findValuesAsText("Handler").forEach(handler -> lines.add("handler " + handler));
    return lines;
  }

  /** The API with every type of ours that it leads to, and the classes that are loaded by name. */
  private static Set<String> java() throws IOException, ReflectiveOperationException {
    Set<String> lines = new TreeSet<>();
    Deque<String> types = new ArrayDeque<>();
    for (Path source : Release.list(source("core", API))) {
      types.add(API + "." + source.getFileName().toString().replace(".java", ""));
    }
    Set<String> seen = new HashSet<>(Set.of(API + ".package-info"));
    while (!types.isEmpty()) {
      String name = types.remove();
      if (seen.add(name) && Modifier.isPublic(Class.forName(name).getModifiers())) {
        for (String signature : signatures(Class.forName(name))) {
          lines.add(signature);
          Pattern.compile("dev\\.deice(\\.[a-z]+)+\\.[A-Z][\\w$]*")
              .matcher(signature)
              .results()
              .forEach(type -> types.add(type.group()));
        }
      }
    }
    for (String line : stack()) {
      if (line.startsWith("handler ")) {
        lines.add(Class.forName(line.substring("handler ".length())).getConstructor().toString());
      }
    }
    lines.add(Class.forName("dev.deice.core.run.Connector").getName());
    // Its module is optional, and not on this class path.
    if (Files.exists(source("hive", "dev.deice.hive").resolve("HiveTables.java"))) {
      lines.add("dev.deice.hive.HiveTables");
    }
    return lines;
  }

  private static List<String> signatures(Class<?> type) {
    return Stream.of(
            Stream.of(type.toGenericString()),
            Stream.concat(
                    Stream.ofNullable(type.getGenericSuperclass()),
                    Arrays.stream(type.getGenericInterfaces()))
                .map(parent -> type.getName() + " is a " + parent.getTypeName()),
            Arrays.stream(type.getClasses()).map(Class::toGenericString),
            Arrays.stream(type.getFields()).map(Field::toGenericString),
            Stream.concat(Arrays.stream(type.getConstructors()), Arrays.stream(type.getMethods()))
                .filter(member -> member.getDeclaringClass() != Object.class)
                .map(Executable::toGenericString))
        .flatMap(each -> each)
        .toList();
  }

  private static Path source(String module, String inPackage) {
    return Release.PROJECT.resolve(
        "functions/" + module + "/src/main/java/" + inPackage.replace('.', '/'));
  }

  private Set<String> afterExecutions(Set<String> gathered) {
    for (Recording recording : stored.isEmpty() ? release.recordings() : List.<Recording>of()) {
      Account account = recording.fromTheStart().account();
      metrics.addAll(account.metrics);
      stored.addAll(Formats.stored(account.bucket));
      for (var answer : account.product.answers) {
        JsonNode value = answer.getValue();
        answers.addAll(
            JsonDocuments.fields(value.has("job") ? "state " : answer.getKey() + " ", value));
        value.findValuesAsText("kind").forEach(kind -> answers.add("kind = " + kind));
        value.findValuesAsText("verdict").forEach(verdict -> answers.add("verdict = " + verdict));
      }
    }
    return gathered;
  }
}
