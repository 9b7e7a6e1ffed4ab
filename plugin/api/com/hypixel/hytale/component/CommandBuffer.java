package com.hypixel.hytale.component;

public class CommandBuffer<E> {}
