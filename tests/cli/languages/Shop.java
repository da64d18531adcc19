package com.example.shop;

public class Shop {
	static volatile long sink;

	static void total(int steps) {
		for (int i = 0; i < steps; i++)
			sink = sink * 3 + i;
	}

	static void total(String code, long[] prices) {
		for (int i = 0; i < 20000; i++)
			sink = sink * 5 + code.length() + prices.length;
	}

	public static void main(String[] arguments) {
		for (int round = 0; round < 600; round++) {
			total(20000);
			total("sale", new long[1]);
		}
	}
}
