package com.hypixel.hytale.server.core.console;

import com.hypixel.hytale.server.core.Message;
import com.hypixel.hytale.server.core.command.system.CommandSender;
import java.util.UUID;

public class ConsoleSender implements CommandSender {
    @Override
    public UUID getUuid() {
        return new UUID(0, 0);
    }

    @Override
    public void sendMessage(Message message) {
        System.err.println(message.text());
    }
}
