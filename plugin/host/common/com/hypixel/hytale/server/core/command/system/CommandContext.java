package com.hypixel.hytale.server.core.command.system;

public record CommandContext(CommandSender sender, String getInputString) {}
