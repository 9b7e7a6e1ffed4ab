package com.hypixel.hytale.server.core.command.system;

import com.hypixel.hytale.server.core.Message;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

public final class CommandManager {
    private static final CommandManager INSTANCE = new CommandManager();

    /** A command of the game or of another plugin. It only says that it has run. */
    private static final class Foreign extends AbstractCommand {
        Foreign(String name) {
            super(name, "");
        }

        @Override
        public CompletableFuture<Void> acceptCall(CommandSender sender, ParserContext parser, ParseResult result) {
            return execute(new CommandContext(sender, parser.getInputString()));
        }

        @Override
        protected CompletableFuture<Void> execute(CommandContext context) {
            context.sender().sendMessage(Message.raw("The game runs /" + context.getInputString()));
            return null;
        }
    }

    private final Map<String, AbstractCommand> commands = new ConcurrentHashMap<>();

    private CommandManager() {
        Stream.of("warp", "server", "spawn", "tp", "hub", "refer", "give", "world", "worlds").forEach(this::take);
        commands.get("tp").getAliases().add("teleport");
        commands.get("refer").getAliases().add("transfer");
    }

    public static CommandManager get() {
        return INSTANCE;
    }

    public Map<String, AbstractCommand> getCommandRegistration() {
        return commands;
    }

    public void take(String name) {
        commands.put(name, new Foreign(name));
    }

    /** Commands run on the common pool. Commas and brackets become words, and a name beats an alias. */
    public CompletableFuture<Void> handle(CommandSender sender, String typed) {
        String line = typed.replaceFirst("^/", "").replaceAll("[,\\[\\]]", " $0 ").strip().replaceAll(" +", " ");
        String name = line.split(" ")[0].toLowerCase(Locale.ROOT);
        AbstractCommand command = commands.getOrDefault(name,
            commands.values().stream().filter(it -> it.getAliases().contains(name)).findAny().orElse(null));
        return CompletableFuture.runAsync(() -> {
            if (command == null) {
                sender.sendMessage(Message.raw("The game has no command " + name));
            } else {
                command.acceptCall(sender, new ParserContext(line), new ParseResult());
            }
        });
    }
}
