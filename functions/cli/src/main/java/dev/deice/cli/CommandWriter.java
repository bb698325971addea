package dev.deice.cli;

import static dev.deice.cli.shell.ShellWords.quote;

import dev.deice.cli.shell.SecretWords;
import dev.deice.cli.shell.ShellWords;
import dev.deice.cli.terminal.Printable;
import dev.deice.core.catalog.CatalogSettings;
import dev.deice.core.catalog.CatalogSettings.Kind;
import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.DeiceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Writes every command that deice suggests: one line for a POSIX shell, with the catalog, policy
 * and state folder of the command that is running, and without its secrets.
 */
final class CommandWriter {
  private static final Pattern RELATIVE_SQLITE =
      Pattern.compile("(jdbc:sqlite:(?:file:)?+)([^:/].*)");
  private static final Set<String> RUN_STEPS = Set.of("run", "plan", "doctor", "erase");

  private final CommandSpec running;
  private final Map<String, String> environment;
  private final SecretWords secrets;
  private final String program = ShellWords.program();

  CommandWriter(CommandSpec running, Map<String, String> environment) {
    this.running = running;
    this.environment = environment;
    secrets = new SecretWords(environment);
  }

  String runningCommand() {
    return running.name();
  }

  /** The option's value as it was typed, if the running command was given it. */
  Optional<String> typed(String option) {
    return Optional.ofNullable(running.findOption(option))
        .map(OptionSpec::originalStringValues)
        .flatMap(values -> values.stream().findFirst());
  }

  /**
   * Empty if no line would do exactly this.
   *
   * @param own options and their values, which replace those that were typed
   */
  Optional<String> write(String command, TableName table, List<String> own) {
    if (!namesOnlyItself(table)
        || !typed("--policy").map(CommandWriter::canBeReadAgain).orElse(true)) {
      return Optional.empty();
    }
    // deice strips the space, which keeps the name from being read as an option.
    String name = (table.toString().startsWith("-") ? " " : "") + table;
    List<String> words = new ArrayList<>(account());
    words.addAll(List.of(program, command, quote(name)));
    own.forEach(word -> words.add(quote(word)));
    for (PolicyKey key : PolicyKey.values()) {
      String flag = PolicyOptions.flag(key);
      if (matters(key, command) && !own.contains(flag)) {
        typed(flag).ifPresent(value -> words.add(option(flag, value)));
      }
    }
    typed("--policy").ifPresent(file -> words.add(option("--policy", Connection.location(file))));
    addConnection(words);
    // The terminal would be shown escapes, which a shell takes for other text.
    return Optional.of(String.join(" ", words)).filter(line -> Printable.of(line).equals(line));
  }

  /** These choose the Glue catalog, and a notice or a page is pasted into other shells. */
  private List<String> account() {
    Kind kind = typed("--catalog").flatMap(CatalogSettings::kindOf).orElse(Kind.GLUE);
    return Stream.of("AWS_PROFILE", "AWS_REGION")
        .filter(name -> kind == Kind.GLUE && !environment.getOrDefault(name, "").isEmpty())
        .map(name -> name + "=" + quote(environment.getOrDefault(name, "")))
        .toList();
  }

  /** A pipe cannot. */
  static boolean canBeReadAgain(String file) {
    return !file.matches("/(dev/(fd/|stdin)|proc/).*");
  }

  /** A catalog can hold a name that, when typed, is a pattern or another table's name. */
  private static boolean namesOnlyItself(TableName table) {
    try {
      return !table.hasWildcard() && TableName.parse(table.toString()).equals(table);
    } catch (DeiceException invalid) {
      return false;
    }
  }

  private boolean matters(PolicyKey key, String command) {
    // The predicate of an erasure is personal data.
    if (key == PolicyKey.WHERE && runningCommand().equals("erase")) {
      return false;
    }
    return RUN_STEPS.contains(command)
        ? !key.topic().steps().isEmpty()
        : key.topic() == PolicyKey.Topic.RETENTION;
  }

  private void addConnection(List<String> words) {
    typed("--catalog")
        .ifPresent(
            catalog -> words.add("--catalog " + secrets.address("catalog", anchored(catalog))));
    typed("--warehouse")
        .ifPresent(place -> words.add("--warehouse " + secrets.address("warehouse", place)));
    Map<String, String> properties = running.findOption("--property").getValue();
    properties
        .keySet()
        .forEach(key -> words.add("--property " + secrets.property(key, properties)));
    for (String flag : List.of("--catalog-name", "--workgroup", "--output-location")) {
      typed(flag).ifPresent(value -> words.add(option(flag, value)));
    }
    typed("--state-dir")
        .ifPresent(folder -> words.add(option("--state-dir", Connection.location(folder))));
  }

  private static String option(String flag, String value) {
    return flag + (value.startsWith("-") ? "=" : " ") + quote(value);
  }

  /** The line may be pasted in another folder. */
  private static String anchored(String catalog) {
    String address = catalog.strip();
    Matcher relative = RELATIVE_SQLITE.matcher(address);
    if (!relative.matches()) {
      return address;
    }
    String folder =
        relative.group(1).endsWith("file:")
            ? StringUtils.stripEnd(Path.of("").toUri().getRawPath(), "/")
            : Connection.location("");
    return relative.group(1) + folder + "/" + relative.group(2);
  }
}
